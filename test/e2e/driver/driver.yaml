StorageClass: { FromName: true }
DriverInfo: { Name: folders.csi.example }
Install:
  images: [folders.tar]
  manifests: [deploy.yaml]
  sharedFolders: [/var/lib/folders]

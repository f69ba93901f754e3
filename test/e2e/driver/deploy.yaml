apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: folders.csi.example }
spec: { attachRequired: true }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: folders }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: folders }
rules:
  - { apiGroups: [''], resources: [persistentvolumes, persistentvolumeclaims], verbs: [get, list, create, delete] }
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, volumeattachments, volumeattachments/status]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: folders }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: folders }
subjects: [{ kind: ServiceAccount, name: folders, namespace: default }]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: folders-node }
spec:
  selector: { matchLabels: { app: folders-node } }
  template:
    metadata: { labels: { app: folders-node } }
    spec:
      containers:
        - name: plugin
          image: localhost/folders-csi:1
          command: [node, /usr/local/bin/main.cjs, plugin, --endpoint=/csi/csi.sock]
          env: [{ name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }]
          securityContext: { privileged: true }
          volumeMounts:
            - { name: socket, mountPath: /csi }
            - { name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional }
            - { name: disk, mountPath: /var/lib/folders }
        - name: registrar
          image: localhost/folders-csi:1
          command: [node, /usr/local/bin/main.cjs, registrar]
          args: [--csi-address=/csi/csi.sock, --kubelet-registration-path=/var/lib/kubelet/plugins/folders/csi.sock]
          volumeMounts:
            - { name: socket, mountPath: /csi }
            - { name: registration, mountPath: /registration }
      volumes:
        - { name: socket, hostPath: { path: /var/lib/kubelet/plugins/folders, type: DirectoryOrCreate } }
        - { name: registration, hostPath: { path: /var/lib/kubelet/plugins_registry } }
        - { name: kubelet, hostPath: { path: /var/lib/kubelet } }
        - { name: disk, hostPath: { path: /var/lib/folders } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: folders-controller }
spec:
  selector: { matchLabels: { app: folders-controller } }
  template:
    metadata: { labels: { app: folders-controller } }
    spec:
      serviceAccountName: folders
      containers:
        # It starts first, and waits for a socket that is yet to be made.
        - name: provisioner-and-attacher
          image: localhost/folders-csi:1
          command: [node, /usr/local/bin/main.cjs, controller, --csi-address=$(ADDRESS)]
          env:
            - { name: ADDRESS, value: /run/sockets/csi.sock }
            - { name: NODE_EXTRA_CA_CERTS, value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt }
          volumeMounts: [{ name: socket-folder, mountPath: /run/sockets }]
        - name: plugin
          image: localhost/folders-csi:1
          command: [node, /usr/local/bin/main.cjs, plugin, --endpoint=/csi/csi.sock]
          volumeMounts:
            - { name: socket-folder, mountPath: /csi }
            - { name: disk, mountPath: /var/lib/folders }
      volumes:
        - { name: socket-folder, emptyDir: {} }
        - { name: disk, hostPath: { path: /var/lib/folders } }

/** GitHub leads from an issue's address to a pull request of that number. */
export const upstream = (number: number): string => `https://github.com/kubernetes/kubernetes/issues/${number}`;

export const EVERY_RELEASE = [{}];

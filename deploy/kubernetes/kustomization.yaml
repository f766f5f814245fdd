# Two brokers and three historicals. docs/deployment.md says how to make the two secrets that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodes.yaml
images:
  - name: volley
    newName: registry.example/volley
    newTag: 0.1.0
patches:
  - path: pod.yaml
    target:
      kind: StatefulSet

# Gives each pod a stable name. A broker is not ready until a historical has reached it by that name.
apiVersion: v1
kind: Service
metadata:
  name: volley
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: volley
  ports:
    - name: cluster
      port: 8988
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: volley-broker
spec:
  replicas: 2
  serviceName: volley
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: volley, role: broker}
  template:
    metadata:
      labels: {app: volley, role: broker}
    spec:
      containers:
        - name: volley
          resources:
            limits: {cpu: "1", memory: 2Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: volley-historical
spec:
  replicas: 3
  serviceName: volley
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: volley, role: historical}
  template:
    metadata:
      labels: {app: volley, role: historical}
    spec:
      containers:
        - name: volley
          resources:
            limits: {cpu: "4", memory: 16Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: volley
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: volley}

# What brokers and historicals have in common.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: any
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
      containers:
        - name: volley
          image: volley
          args:
            - serve
            - --role=$(ROLE)
            - --data-dir=/data
            - --catalog=$(CATALOG)
            - --deep-storage=$(DEEP_STORAGE)
            - --cluster-listen=0.0.0.0
            - --cluster-port=8988
            - --cluster-tls=/tls
            - --advertise=$(POD).volley
            - --join=volley-broker-0.volley:8988
            - --join=volley-broker-1.volley:8988
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: ROLE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['role']"}
          envFrom:
            - secretRef: {name: volley-storage}
          # HTTP stays on the pod's loopback, so the probes run inside it.
          livenessProbe:
            exec:
              command: [curl, --fail, --silent, "http://localhost:8888/status/health"]
            timeoutSeconds: 5
          readinessProbe:
            exec:
              command: [curl, --fail, --silent, "http://localhost:8888/druid/broker/v1/readiness"]
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: data # Only spill files and the segment cache.
          emptyDir: {}
        - name: tls
          secret: {secretName: volley-tls, defaultMode: 0440}

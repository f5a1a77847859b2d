# A writer and a standby, for a PostgreSQL target. Set the image, `url`, `client_id` and `objects`, then:
#
#     kubectl create secret generic sfmirror --from-file=target --from-file=client_secret
#     kubectl apply -f kubernetes.yml
#
# After a change to the settings: kubectl rollout restart deployment/sfmirror
apiVersion: v1
kind: ConfigMap
metadata:
  name: sfmirror
data:
  sfmirror.ini: |
    url = https://acme.my.salesforce.com
    client_id = CONSUMER_KEY
    client_secret_file = /run/secrets/sfmirror/client_secret
    target_file = /run/secrets/sfmirror/target
    objects = Account, Contact
    metrics = 0.0.0.0:9464
    log_format = json
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sfmirror
spec:
  # Both pods are alike: the one that gets the mirror's lock writes, and the other stands by.
  replicas: 2
  # A new pod is ready as a standby, so the update never waits for a lock that an old pod holds.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/name: sfmirror}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sfmirror}
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service below would set SFMIRROR_PORT and the like, among sfmirror's own variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: sfmirror}
      containers:
        - name: sfmirror
          image: registry.example.com/sfmirror:0.1.0
          args: [follow, --standby, --config, /etc/sfmirror/sfmirror.ini]
          ports:
            - {name: metrics, containerPort: 9464}
          # Not /healthz, which also fails in an outage that no restart mends.
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/sfmirror, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/sfmirror, readOnly: true}
            # Large transactions spill here.
            - {name: temporary, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: sfmirror}
        - name: secrets
          secret: {secretName: sfmirror, defaultMode: 0440}
        - name: temporary
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sfmirror
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sfmirror}
---
# Headless, so that Prometheus finds each pod, and one that is not ready too.
apiVersion: v1
kind: Service
metadata:
  name: sfmirror
  labels: {app.kubernetes.io/name: sfmirror}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: sfmirror}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}

# aggprof on every node. Set both images and the URL; without a server, leave out `push`.
apiVersion: v1
kind: Namespace
metadata:
  name: aggprof
  labels:
    pod-security.kubernetes.io/enforce: privileged  # the other levels allow no hostPID
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: aggprof
  namespace: aggprof
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: aggprof}
  template:
    metadata:
      labels: {app.kubernetes.io/name: aggprof}
    spec:
      hostPID: true  # to open the files of the processes that it samples
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      securityContext:
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: daemon
          image: localhost/aggprof:0.2.0
          args: [daemon]
          env:
            - name: AGGPROF_HOSTNAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            # The default profiles keep a container out of other processes' files.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              # Add SYS_ADMIN where kernel.perf_event_paranoid is above 2, if the log asks for it.
              add: [BPF, PERFMON, SYSLOG, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/aggprof}
            - {name: cache, mountPath: /var/cache}
            # Only these folders' listings are read, for the names of pods and containers.
            - {name: pods, mountPath: /var/log/pods, readOnly: true}
            - {name: containers, mountPath: /var/log/containers, readOnly: true}
        - name: push
          image: localhost/aggprof:0.2.0
          args: [push, --url, "clickhouse://clickhouse:8123/aggprof", --every, 5m, --state, /state/push]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 5m, memory: 32Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: store, mountPath: /var/lib/aggprof, readOnly: true}
            - {name: state, mountPath: /state}
      volumes:
        - {name: store, hostPath: {path: /var/lib/aggprof, type: DirectoryOrCreate}}
        - {name: pods, hostPath: {path: /var/log/pods}}
        - {name: containers, hostPath: {path: /var/log/containers}}
        - {name: cache, emptyDir: {}}
        - {name: state, emptyDir: {}}

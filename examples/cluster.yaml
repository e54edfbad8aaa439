# A made-up cluster of four nodes, cut down to the fields that matter. account.json describes its groups.
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-11
  uid: node-11
  creationTimestamp: '2026-01-05T08:00:00Z'
  labels:
    kubernetes.io/hostname: ip-10-0-1-11
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: { providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60011 }
status:
  capacity: { cpu: '4', memory: 15564Mi, pods: '58' }
  allocatable: { cpu: 3920m, memory: 14571Mi, pods: '58' }
  conditions: [{ type: Ready, status: 'True', lastTransitionTime: '2026-01-05T08:00:00Z' }]
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-12
  uid: node-12
  creationTimestamp: '2026-01-05T08:00:00Z'
  labels:
    kubernetes.io/hostname: ip-10-0-1-12
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: { providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60012 }
status:
  capacity: { cpu: '4', memory: 15564Mi, pods: '58' }
  allocatable: { cpu: 3920m, memory: 14571Mi, pods: '58' }
  conditions: [{ type: Ready, status: 'True', lastTransitionTime: '2026-01-05T08:00:00Z' }]
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-13
  uid: node-13
  creationTimestamp: '2026-01-05T08:00:00Z'
  labels:
    kubernetes.io/hostname: ip-10-0-1-13
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: { providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60013 }
status:
  capacity: { cpu: '4', memory: 15564Mi, pods: '58' }
  allocatable: { cpu: 3920m, memory: 14571Mi, pods: '58' }
  conditions: [{ type: Ready, status: 'True', lastTransitionTime: '2026-01-05T08:00:00Z' }]
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-14
  uid: node-14
  creationTimestamp: '2026-01-05T08:00:00Z'
  labels:
    kubernetes.io/hostname: ip-10-0-1-14
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: { providerID: aws:///us-east-1a/i-0a1b2c3d4e5f60014 }
status:
  capacity: { cpu: '4', memory: 15564Mi, pods: '58' }
  allocatable: { cpu: 3920m, memory: 14571Mi, pods: '58' }
  conditions: [{ type: Ready, status: 'True', lastTransitionTime: '2026-01-05T08:00:00Z' }]
---
# Two nodes are busy.
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: web-1
  uid: pod-web-1
  labels: { app: web }
  creationTimestamp: '2026-01-05T08:00:00Z'
  ownerReferences: [{ kind: ReplicaSet, name: web, uid: owner-web, controller: true }]
spec:
  nodeName: ip-10-0-1-11
  containers: [{ name: main, resources: { requests: { cpu: 2500m, memory: 6Gi } } }]
status:
  phase: Running
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: web-2
  uid: pod-web-2
  labels: { app: web }
  creationTimestamp: '2026-01-05T08:00:00Z'
  ownerReferences: [{ kind: ReplicaSet, name: web, uid: owner-web, controller: true }]
spec:
  nodeName: ip-10-0-1-12
  containers: [{ name: main, resources: { requests: { cpu: 2500m, memory: 6Gi } } }]
status:
  phase: Running
  conditions: [{ type: Ready, status: 'True' }]
---
# This pod fits elsewhere, so its node can go.
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: mailer-1
  uid: pod-mailer-1
  creationTimestamp: '2026-01-05T08:00:00Z'
  ownerReferences: [{ kind: ReplicaSet, name: mailer, uid: owner-mailer, controller: true }]
spec:
  nodeName: ip-10-0-1-13
  containers: [{ name: main, resources: { requests: { cpu: 500m, memory: 1Gi } } }]
status:
  phase: Running
  conditions: [{ type: Ready, status: 'True' }]
---
# Nothing would recreate this pod, so its node cannot go.
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: debug-shell
  uid: pod-debug-shell
  creationTimestamp: '2026-01-05T08:00:00Z'
spec:
  nodeName: ip-10-0-1-14
  containers: [{ name: main, resources: { requests: { cpu: 250m, memory: 512Mi } } }]
status:
  phase: Running
  conditions: [{ type: Ready, status: 'True' }]
---
# These three wait for a group that is at zero.
apiVersion: v1
kind: Pod
metadata:
  namespace: reports
  name: nightly-1
  uid: pod-nightly-1
  creationTimestamp: '2026-01-05T08:00:00Z'
  ownerReferences: [{ kind: Job, name: nightly, uid: owner-nightly, controller: true }]
spec:
  nodeSelector: { workload: batch }
  containers: [{ name: main, resources: { requests: { cpu: 3500m, memory: 4Gi } } }]
status:
  phase: Pending
  conditions: [{ type: PodScheduled, status: 'False', reason: Unschedulable }]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: reports
  name: nightly-2
  uid: pod-nightly-2
  creationTimestamp: '2026-01-05T08:00:00Z'
  ownerReferences: [{ kind: Job, name: nightly, uid: owner-nightly, controller: true }]
spec:
  nodeSelector: { workload: batch }
  containers: [{ name: main, resources: { requests: { cpu: 3500m, memory: 4Gi } } }]
status:
  phase: Pending
  conditions: [{ type: PodScheduled, status: 'False', reason: Unschedulable }]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: reports
  name: nightly-3
  uid: pod-nightly-3
  creationTimestamp: '2026-01-05T08:00:00Z'
  ownerReferences: [{ kind: Job, name: nightly, uid: owner-nightly, controller: true }]
spec:
  nodeSelector: { workload: batch }
  containers: [{ name: main, resources: { requests: { cpu: 3500m, memory: 4Gi } } }]
status:
  phase: Pending
  conditions: [{ type: PodScheduled, status: 'False', reason: Unschedulable }]
---
apiVersion: v1
kind: List
items:
  - { apiVersion: apps/v1, kind: ReplicaSet, metadata: { namespace: shop, name: web }, spec: { replicas: 2 } }
  - { apiVersion: apps/v1, kind: ReplicaSet, metadata: { namespace: shop, name: mailer }, spec: { replicas: 1 } }
  - { apiVersion: batch/v1, kind: Job, metadata: { namespace: reports, name: nightly } }
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: { namespace: shop, name: web }
    spec: { selector: { matchLabels: { app: web } } }
    status: { disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1 }

apiVersion: v2
name: bellows
description: Bellows, a Kubernetes node autoscaler
type: application
version: 0.1.0
appVersion: 0.1.0

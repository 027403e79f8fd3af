apiVersion: v2
name: nodemend
description: Mends stale hostNetwork pod addresses and lost node metadata
type: application
version: 0.1.0

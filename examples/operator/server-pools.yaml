# The operator's custom resource. The API server checks each edit against this schema, so the operator need not.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: serverpools.example.com }
spec:
  group: example.com
  scope: Cluster
  names: { kind: ServerPool, plural: serverpools }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Size, type: integer, jsonPath: .status.size }
        - { name: Ready, type: integer, jsonPath: .status.readyNodes }
        - { name: State, type: string, jsonPath: .status.state }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [maxSize, instanceTypes]
              x-kubernetes-validations:
                - { rule: self.minSize <= self.maxSize, message: minSize exceeds maxSize }
              properties:
                minSize: { type: integer, minimum: 0, default: 0 }
                maxSize: { type: integer, minimum: 0 }
                zones: { type: array, x-kubernetes-list-type: set, items: { type: string } }
                instanceTypes:
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, allocatable]
                    properties:
                      name: { type: string, minLength: 1 }
                      pricePerHour: { type: number, minimum: 0 }
                      labels: { type: object, additionalProperties: { type: string } }
                      allocatable: { type: object, additionalProperties: { x-kubernetes-int-or-string: true } }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
                size: { type: integer, description: "Its servers, with those on their way." }
                readyNodes: { type: integer }
                state: { type: string, enum: [Ready, BackedOff, Invalid, Deleting] }
                message: { type: string }

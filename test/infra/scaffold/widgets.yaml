apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names: { kind: Widget, plural: widgets }
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: false
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [size]
              oneOf: [{ required: [port] }, { required: [parts] }]
              properties:
                size:
                  type: string
                  enum: [small, large]
                  description: "Matches paths such as */*, and holds a {\n}"
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{ type: integer }, { type: string }]
                parts:
                  type: array
                  maxItems: 3
                  items:
                    type: object
                    title: Part
                    properties:
                      count: { type: integer, default: 1 }
                node-labels: { type: object, additionalProperties: { type: string } }
                values: { x-kubernetes-preserve-unknown-fields: true }
                owner: { type: string, nullable: true }
            status:
              type: object
              properties:
                ready: { type: boolean }

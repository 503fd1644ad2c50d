(variable_declaration . (identifier) @name [(struct_declaration) (union_declaration) (enum_declaration) (opaque_declaration)]) @class
; A generic type is a function that returns a type.
((function_declaration name: (identifier) @name type: (_) @_returned) @class (#eq? @_returned "type"))
(function_declaration name: (identifier) @name) @function
(container_field name: (identifier) @name) @variable
((source_file (variable_declaration . (identifier) @name) @variable)
  (#not-match? @variable "=\\s*@import\\([^)]*\\);"))
(struct_declaration (variable_declaration . (identifier) @name) @variable)

[(identifier) (type_identifier)] @name
(formal_parameter type: (_) @type name: (identifier) @local)
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (identifier) @local value: (_)? @value))
(enhanced_for_statement type: (_) @type name: (identifier) @local value: (_) @each)
(resource type: (_) @type name: (identifier) @local value: (_) @value)
(catch_formal_parameter (catch_type) @type name: (identifier) @local)
(spread_parameter (variable_declarator name: (identifier) @local))
(instanceof_expression right: (_) @type name: (identifier) @local)
(type_pattern . (_) @type . (identifier) @local)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)
[(block) (method_declaration) (constructor_declaration) (lambda_expression) (class_declaration)
 (interface_declaration) (for_statement) (enhanced_for_statement) (catch_clause)] @scope
[(superclass) (super_interfaces) (extends_interfaces)] @base
[(import_declaration) (package_declaration)] @import
(argument_list) @arguments

(method_declaration type: (_) @type name: (_) @defined parameters: (_) @parameters)
(constructor_declaration name: (_) @defined parameters: (_) @parameters)
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @defined)) @field_with_accessors
(interface_declaration
  name: (_) @owner
  body: (_ (constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @constant))))
(record_declaration
  name: (_) @owner
  parameters: (_ (formal_parameter type: (_) @type name: (_) @attribute) @accessor))
(enum_declaration name: (_) @owner @type body: (enum_body (enum_constant name: (_) @constant)))
(type_parameter (type_identifier) @generic (type_bound)? @type)
(object_creation_expression type: (_) @implemented (class_body) @implementation)
(annotation_type_declaration
  name: (_) @owner
  body: (_ (annotation_type_element_declaration type: (_) @type name: (_) @signature)))
(annotation arguments: (_ (element_value_pair key: (_) @field))) @literal

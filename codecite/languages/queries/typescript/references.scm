(type_identifier) @name
(required_parameter pattern: (identifier) @local type: (_)? @type)
(optional_parameter pattern: (identifier) @local type: (_)? @type)
(variable_declarator name: (identifier) @local type: (_) @type)
(type_parameter name: (type_identifier) @generic constraint: (_)? @type)
(infer_type . (type_identifier) @generic)
(mapped_type_clause name: (type_identifier) @generic)
[(class_declaration) (interface_declaration) (type_alias_declaration) (function_type)
 (function_signature) (method_signature) (call_signature) (abstract_class_declaration)
 (abstract_method_signature) (construct_signature) (constructor_type)] @scope
(extends_type_clause) @base
(function_declaration name: (_) @defined return_type: (_) @type)
(method_definition name: (_) @defined return_type: (_) @type)
(abstract_method_signature name: (_) @defined return_type: (_) @type)
(variable_declarator name: (identifier) @defined value: (arrow_function return_type: (_) @type))
(public_field_definition name: (_) @defined value: (arrow_function return_type: (_) @type))
(public_field_definition name: (_) @defined type: (_) @type)
(public_field_definition name: (_) @defined value: [(new_expression) (call_expression)] @value)
(type_alias_declaration name: (_) @defined value: (_) @type)
(interface_declaration
  name: (_) @owner
  body: (_ [
    (method_signature name: (_) @signature return_type: (_)? @type)
    (property_signature name: (_) @attribute type: (_)? @type)]))
(type_alias_declaration
  name: (_) @owner
  value: (object_type [
    (method_signature name: (_) @signature return_type: (_)? @type)
    (property_signature name: (_) @attribute type: (_)? @type)]))
(class_declaration
  name: (_) @owner
  body: (class_body (method_definition parameters: (_ (required_parameter
    [(accessibility_modifier) "readonly"] pattern: (identifier) @attribute)))))
(enum_declaration
  name: (_) @owner
  body: (_ [(property_identifier) @constant (enum_assignment name: (_) @constant)]))

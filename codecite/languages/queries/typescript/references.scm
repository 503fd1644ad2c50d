(type_identifier) @name
(required_parameter pattern: (identifier) @local type: (type_annotation (_) @type)?)
(optional_parameter pattern: (identifier) @local type: (type_annotation (_) @type)?)
(variable_declarator name: (identifier) @local type: (type_annotation (_) @type))
(type_parameter name: (type_identifier) @local)
[(class_declaration) (interface_declaration) (type_alias_declaration) (function_type)
 (function_signature) (method_signature) (call_signature)] @scope
(extends_type_clause) @base

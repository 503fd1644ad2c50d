(identifier) @name
(parameter type: (_)? @type name: (identifier) @local)
(local_declaration_statement
  (variable_declaration type: (_) @type (variable_declarator name: (identifier) @local)))
(variable_declarator name: (identifier) @local "=" . (_) @value)
(using_statement (variable_declaration type: (_) @type (variable_declarator name: (identifier) @local)))
(declaration_pattern type: (_) @type name: (identifier) @local)
(declaration_expression type: (_) @type name: (identifier) @local)
(foreach_statement type: (_) @type left: (identifier) @local right: (_) @each)
(implicit_parameter) @local
[(block) (method_declaration) (constructor_declaration) (lambda_expression) (class_declaration)
 (interface_declaration) (record_declaration) (foreach_statement)] @scope
(base_list) @base
(using_directive) @import
[(namespace_declaration name: (_) @package) (file_scoped_namespace_declaration name: (_) @package)]
(argument_list) @arguments

(method_declaration returns: (_) @type name: (_) @defined parameters: (_) @parameters)
(constructor_declaration name: (_) @defined parameters: (_) @parameters)
(property_declaration type: (_) @type name: (_) @defined)
(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @defined)))
(record_declaration name: (_) @owner (parameter_list (parameter type: (_) @type name: (_) @attribute)))
(type_parameter name: (_) @generic)
(type_parameter_constraints_clause . (identifier) @bounded . (type_parameter_constraint type: (_) @type))
((method_declaration name: (_) @extension parameters: (_ . (parameter (modifier) @_this)))
  (#eq? @_this "this"))

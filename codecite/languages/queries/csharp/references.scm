(identifier) @name
(parameter type: (_)? @type name: (identifier) @local)
(local_declaration_statement
  (variable_declaration type: (_) @type (variable_declarator name: (identifier) @local)))
(variable_declarator name: (identifier) @local (object_creation_expression type: (_) @type))
(foreach_statement left: (identifier) @local)
(implicit_parameter) @local
[(block) (method_declaration) (constructor_declaration) (lambda_expression)] @scope
(base_list) @base
(using_directive) @import

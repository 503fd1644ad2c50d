[(simple_identifier) (type_identifier)] @name
(init_declaration "init" @name)
(call_expression . (simple_identifier) @call (call_suffix . (lambda_literal)))
(call_expression
  . (navigation_expression (navigation_suffix (simple_identifier) @call))
  (call_suffix . (lambda_literal)))
(value_argument_label (simple_identifier) @label)
(parameter external_name: (simple_identifier) @label)
(parameter (simple_identifier) @local . ":" (user_type)? @type)
(lambda_parameter . (simple_identifier) @local)
(statements
  (property_declaration (pattern (simple_identifier) @local) (type_annotation (user_type) @type)?))
(for_statement item: (pattern (simple_identifier) @local))
[(function_declaration) (init_declaration) (protocol_function_declaration) (lambda_literal) (statements)] @scope
(inheritance_specifier) @base

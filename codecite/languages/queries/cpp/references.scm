(namespace_identifier) @name
(optional_parameter_declaration type: (_) @type declarator: (_) @local)
(for_range_loop type: (_) @type declarator: (_) @local)
(lambda_expression) @scope
(base_class_clause) @base
((function_definition
  declarator: (function_declarator declarator: (identifier) @_macro parameters: (_) @title)) @test
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST"))

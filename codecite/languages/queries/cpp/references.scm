(namespace_identifier) @name
(optional_parameter_declaration type: (_) @type declarator: (_) @local)
(for_range_loop type: (_) @type declarator: (_) @local right: (_) @each)
[(lambda_expression) (template_declaration) (for_range_loop)] @scope
(base_class_clause) @base
((function_definition
  declarator: (function_declarator declarator: (identifier) @_macro parameters: (_) @title)) @test
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST"))
(argument_list) @arguments

(declaration
  type: (placeholder_type_specifier)
  declarator: (init_declarator declarator: (_) @local value: (_) @value))
(function_declarator declarator: (_) @defined parameters: (_) @parameters)
(function_definition type: (_) @type declarator: (_) @defined)
(declaration type: (_) @type declarator: (_) @defined)
(field_declaration type: (_) @type declarator: (_) @defined)
(alias_declaration name: (_) @defined type: (_) @type)
(type_definition type: (_) @type declarator: (_) @defined)
(class_specifier name: (_) @owner body: (_ (field_declaration declarator: (_) @attribute)))
(struct_specifier name: (_) @owner body: (_ (field_declaration declarator: (_) @attribute)))
(type_parameter_declaration (type_identifier) @generic)
(enum_specifier ["class" "struct"] name: (_) @owner body: (_ (enumerator name: (_) @constant)))
(namespace_definition name: [(namespace_identifier) @namespace (_ (namespace_identifier) @namespace)])

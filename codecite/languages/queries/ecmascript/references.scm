[(identifier) (shorthand_property_identifier)] @name
[(property_identifier) (private_property_identifier)] @field
(variable_declarator name: (identifier) @local value: (_)? @value)
(shorthand_property_identifier_pattern) @local
(array_pattern (identifier) @local)
(rest_pattern (identifier) @local)
(pair_pattern value: (identifier) @local)
(assignment_pattern left: (identifier) @local)
(arrow_function parameter: (identifier) @local)
(catch_clause parameter: (identifier) @local)
(for_in_statement left: (identifier) @local)
(for_in_statement left: (identifier) @local "of" right: (_) @each)
[(statement_block) (arrow_function) (function_expression) (function_declaration)
 (generator_function_declaration) (method_definition) (for_statement) (for_in_statement)
 (catch_clause)] @scope
(class_heritage) @base
[(import_statement) (export_statement source: (_)) (export_statement (export_clause))] @import
(export_statement "default") @import
((variable_declarator value: (call_expression function: (identifier) @_callee)) @import
  (#eq? @_callee "require"))
((assignment_expression left: (member_expression) @_left) @import (#eq? @_left "module.exports"))
(call_expression function: (import)) @import
((call_expression
  function: [(identifier) @_callee (member_expression object: (identifier) @_callee)]
  arguments: (arguments . [(string) (template_string)] @title)) @test
  (#any-of? @_callee "it" "test"))

(function_declaration name: (_) @defined body: (_ . (return_statement (_) @value) .))
(method_definition name: (_) @defined body: (_ . (return_statement (_) @value) .))
(method_definition "get" name: (_) @defined) @getter
(object [(method_definition name: (_) @key) (pair key: (_) @key value: [(arrow_function) (function_expression)])])
(assignment_expression left: (member_expression property: (_) @key) right: [(arrow_function) (function_expression)])

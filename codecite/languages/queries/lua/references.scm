(identifier) @name
(function_call name: [(identifier) @call (dot_index_expression field: (_) @call)])
(field name: (identifier) @label)
(parameters name: (identifier) @local)
(block (variable_declaration (assignment_statement (variable_list name: (identifier) @local))))
(for_generic_clause (variable_list name: (identifier) @local))
[(block) (function_declaration) (function_definition) (for_statement)] @scope
((variable_declaration (assignment_statement (expression_list . (function_call name: (identifier) @_callee) .))) @import
  (#eq? @_callee "require"))
((chunk (function_call name: (identifier) @_callee) @import) (#eq? @_callee "require"))
(chunk (return_statement (expression_list . (identifier) .)) @import)
((function_call name: (identifier) @_callee arguments: (arguments . (string) @title (function_definition))) @test
  (#any-of? @_callee "it" "test"))

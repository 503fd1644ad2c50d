[(identifier) (type_identifier)] @name
(infix_expression operator: (identifier) @field @call)
(call_expression function: [(identifier) @call (field_expression field: (identifier) @call)])
(parameter name: (identifier) @local type: (_) @type)
(block (val_definition pattern: (identifier) @local type: (_)? @type))
(indented_block (val_definition pattern: (identifier) @local type: (_)? @type))
(block (var_definition pattern: (identifier) @local type: (_)? @type))
(lambda_expression parameters: (identifier) @local)
(binding name: (identifier) @local)
[(block) (indented_block) (function_definition) (function_declaration) (lambda_expression)] @scope
(extends_clause) @base
[(import_declaration) (package_clause !body)] @import
((call_expression function: (call_expression function: (identifier) @_callee arguments: (arguments . (string) @title))) @test
  (#any-of? @_callee "test" "it" "property"))
((infix_expression left: [(string) @title (infix_expression right: (string) @title)] operator: (identifier) @_verb) @test
  (#eq? @_verb "in"))

(identifier) @name
(parameter name: (identifier) @local type: (_) @type)
((block (variable_declaration . (identifier) @local type: (_)? @type) @_statement)
  (#match? @_statement "^(const|var|comptime) "))
(payload (identifier) @local)
[(block) (function_declaration)] @scope
((variable_declaration (builtin_function (builtin_identifier) @_callee) .) @import (#eq? @_callee "@import"))
(test_declaration (string) @title) @test

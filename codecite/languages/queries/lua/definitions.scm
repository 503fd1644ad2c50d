(function_declaration name: (identifier) @name) @function
(function_declaration name: (dot_index_expression table: (_) @owner field: (_) @name)) @function
(function_declaration name: (method_index_expression table: (_) @owner method: (_) @name)) @function
(assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression table: (identifier) @owner field: (_) @name)])
  (expression_list . (function_definition))) @function
(field name: (identifier) @name value: (function_definition)) @function
((chunk (variable_declaration (assignment_statement (variable_list . (identifier) @name) (expression_list) @_value)) @variable)
  (#not-match? @_value "^require"))

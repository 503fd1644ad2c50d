(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression
  left: (member_expression) @name
  right: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function
((assignment_expression left: (member_expression) @name right: (function_expression name: (_) body: (_) @body)) @function
  (#not-eq? @name "module.exports"))
((assignment_expression left: (_) @_left right: (function_expression name: (_) @name body: (_) @body)) @function
  (#eq? @_left "module.exports"))
(pair
  key: (property_identifier) @name
  value: [(arrow_function body: (statement_block) @body) (function_expression body: (_) @body)]) @function
((program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
  (#not-match? @variable "^[\\w$]+\\s*=\\s*require\\([^()]*\\)$"))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(decorator) @prefix

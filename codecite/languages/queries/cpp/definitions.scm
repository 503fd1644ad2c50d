(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(field_declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: (function_declarator))
    (reference_declarator (function_declarator))
  ] @name) @declaration
(template_declaration parameters: (_) @prefix)
; In a C header, the grammar takes `int (*open)(File *file);` for a cast or a product.
(expression_statement
  [(call_expression
     function: (call_expression arguments: (argument_list . (pointer_expression argument: (identifier) @name) .)))
   (binary_expression
     right: (call_expression function: (parenthesized_expression (pointer_expression argument: (identifier) @name))))]) @declaration

(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(field_declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: (function_declarator))
    (reference_declarator (function_declarator))
  ] @name) @declaration
(template_declaration parameters: (_) @prefix)

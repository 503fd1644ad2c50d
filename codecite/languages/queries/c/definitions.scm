(function_definition declarator: (_) @name) @function
(declaration
  declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @name) @declaration
(struct_specifier name: (_) @name body: (_)) @class
(union_specifier name: (_) @name body: (_)) @class
(enum_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (_) @name) @type
(preproc_function_def name: (_) @name) @macro
(preproc_def name: (_) @name value: (_)) @variable
(declaration declarator: (init_declarator declarator: (_) @name)) @variable

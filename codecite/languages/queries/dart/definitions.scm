; A function's body is the sibling of its signature, not a child.
(class_definition name: (_) @name) @class
(mixin_declaration (identifier) @name) @class
(enum_declaration name: (_) @name) @class
(extension_declaration name: (_) @name) @class
(type_alias . (type_identifier) @name) @type
(program (function_signature name: (_) @name) @function . (function_body) @body)
(program (getter_signature name: (_) @name) @function . (function_body) @body)
((method_signature
  [(function_signature name: (_) @name)
   (getter_signature name: (_) @name)
   (setter_signature name: (_) @name)
   (constructor_signature (identifier) @name . (formal_parameter_list))
   (factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @function
  . (function_body) @body)
(declaration
  [(function_signature name: (_) @name)
   (getter_signature name: (_) @name)
   (constructor_signature (identifier) @name . (formal_parameter_list))
   (constant_constructor_signature (identifier) @name . (formal_parameter_list))]) @function
(static_final_declaration . (identifier) @name) @variable
(initialized_identifier . (identifier) @name) @variable
(enum_constant name: (_) @name) @variable
(annotation) @prefix

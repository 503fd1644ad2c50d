(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(function_declaration name: (_) @name (function_body)? @body) @function
(type_alias type: (_) @name) @type
(property_declaration (variable_declaration (identifier) @name)) @variable

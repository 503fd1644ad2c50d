(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(decorator) @prefix
(assignment left: (identifier) @name) @variable
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type

(data_type name: (_) @name) @type
(newtype name: (_) @name) @type
(type_synonym name: (_) @name) @type
(class name: (_) @name) @class
(instance patterns: (type_patterns . [(name) @name (parens (apply constructor: (name) @name))])) @methods
(class_declarations (signature name: (variable) @name) @function)
(declarations [(function name: (variable) @name) (bind name: (variable) @name)] @function)
(instance_declarations [(function name: (variable) @name) (bind name: (variable) @name)] @function)
(data_constructor constructor: (_ name: (constructor) @name)) @variable
(field name: (field_name (variable) @name)) @variable
(declarations (signature) @prefix)

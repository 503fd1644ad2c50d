(class_declaration "extension" name: (user_type) @name) @methods
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (type_identifier) @name) @class
(typealias_declaration "typealias" . (type_identifier) @name) @type
(function_declaration "func" . (simple_identifier) @name) @function
(protocol_function_declaration "func" . (simple_identifier) @name) @function
(init_declaration "init" @name) @function
(source_file (property_declaration name: (pattern (simple_identifier) @name)) @variable)
(class_body (property_declaration name: (pattern (simple_identifier) @name)) @variable)
(enum_class_body (property_declaration name: (pattern (simple_identifier) @name)) @variable)
(protocol_property_declaration name: (pattern (simple_identifier) @name)) @variable
(enum_entry name: (simple_identifier) @name @variable)

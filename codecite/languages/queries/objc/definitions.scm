; A method is named by the first part of its selector: `save` for `save:to:`.
(class_interface "@interface" . (identifier) @name . "(") @methods
(class_interface "@interface" . (identifier) @name) @class
(protocol_declaration "@protocol" . (identifier) @name) @class
(class_implementation "@implementation" . (identifier) @name) @methods
(method_definition (method_type) . (identifier) @name (compound_statement) @body) @function
(method_declaration (method_type) . (identifier) @name) @declaration
(property_declaration (struct_declaration (struct_declarator (_) @name))) @variable

(create_table (object_reference name: (_) @name) (column_definitions)? @body) @class
(create_view (object_reference name: (_) @name)) @type
(create_materialized_view (object_reference name: (_) @name)) @type
(create_type (object_reference name: (_) @name)) @type
(create_function (keyword_function) . (object_reference name: (_) @name) (function_body)? @body) @function
(create_table (column_definitions (column_definition name: (identifier) @name) @variable))

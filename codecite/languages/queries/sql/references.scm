(object_reference name: (identifier) @name)
(column_definition name: (identifier) @field)
(field [name: (identifier) @field column: (identifier) @field])
(column (identifier) @field)

"""The findings database.

Every function takes the database's path, and holds the file only while it runs, so any number of threads and
processes can use one database. A report is named by its ``report_key``, as ids repeat between facilities.

    loading       `load` records; `DatabaseOutput` is ``-o OUT.duckdb``
    searching     `search`, with the conditions of `filters.Filters`
    reports       `get_report`, `list_reports`, `list_patients`, `overview`
    corrections   `correct`, `withdraw_correction`
    annotated     `read_corrections`: corrections as training data
    tracking      `track`, `join_lesions`, `split_lesion`
    worklists     `followup`, `close_followup`
    exports       `export`
    deleting      `delete`
"""

"""The local review page and its JSON API.

server      the socket and the process
app         the application: routes, static files and errors
guard       who may ask: Host, Origin and token; and the headers of every answer
problems    errors as JSON
drafts      corrections that are not saved yet
routes      the API, one module for each group
static      the page: ES modules and CSS, served as they are written
"""

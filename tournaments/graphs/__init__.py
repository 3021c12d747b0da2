"""Who neighbours whom: graphs by name, from files and from networkx."""

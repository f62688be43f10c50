(not (and (inside) (knocked)))

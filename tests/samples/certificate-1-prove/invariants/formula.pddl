(or (at box box) (at box a) (at box b))

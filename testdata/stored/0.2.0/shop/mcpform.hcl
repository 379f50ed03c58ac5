server "stdio" "files" {
  command = "fixture"
  env     = { SHOP_KEY = secret("shop") }
}

server "stdio" "taped" {
  command = "fixture"
  record  = true
}

server "stdio" "notes" {
  scope   = "local"
  command = "notes-3"
}

server "http" "docs" {
  scope = "user"
  url   = "http://127.0.0.1:7001/docs"
}

server "stdio" "late" {
  command = "late"
}

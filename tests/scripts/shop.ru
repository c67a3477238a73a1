# A Sinatra site on Rack: a template and JSON.
require "json"
require "sinatra/base"

class Shop < Sinatra::Base
  Item = Struct.new(:name, :price)

  def catalogue
    items = (0..200).map { Item.new("item <#{_1}>", _1) }.sort_by(&:name)
    erb "<% items.each do |item| %><li><%= Rack::Utils.escape_html(item.name) %> " \
        "<%= format('%.2f', item.price) %><% end %><%= items.map(&:to_h).to_json %>",
        locals: {items: items}
  end

  get("/") { catalogue }
end

run Shop

<?php
// A page that Twig compiles and renders for each request.
require "/usr/share/php/Twig/autoload.php";

function catalogue()
{
    $twig = new Twig\Environment(new Twig\Loader\ArrayLoader(["page" =>
        "{% for item in items|filter(i => i.price > 3) %}<li>{{ item.name|upper }} " .
        "{{ item.price|number_format(2) }}{% endfor %}{{ items|json_encode }}"]));
    $items = array_map(fn ($i) => ["name" => "item <$i>", "price" => $i], range(0, 5000));
    return $twig->render("page", ["items" => $items]);
}

echo strlen(catalogue());

# A small site that uses the features together. support/whole_site.py serves its airports and its
# model, and writes its search figures.
name: atlas
base_url: https://atlas.example
title: Airport Atlas
static: static
urls: {slugs: local}

locales:
  de: {title: Flughafenatlas}

tables:
  airports:
    url_env: AIRPORTS_URL
    poll: 1h
    columns: {elevation_ft: integer, longest_runway_ft: integer, latitude_deg: number, longitude_deg: number}
  countries: {path: countries.csv, columns: {people: integer}}

models:
  writer:
    provider: openai
    model: small
    base_url: http://127.0.0.1/v1  # replaced by the stand-in's own
    price_per_million_tokens: {input: 1, output: 5}

destination: {kind: directory, path: public, host: nginx}
redirects: redirects.csv
deploy: {max_wait: 1s, min_interval: 1s}

environments:
  staging:
    base_url: https://staging.atlas.example
    destination: {path: stage}

search:
  source: traffic.csv
  logs: access.log

home:
  template: templates/home.html
  lists:
    longest: {type: airport, order_by: -longest_runway_ft, limit: 3}

pages:
  about:
    url: "/{{ _('about') }}/"
    title: "{{ _('About this atlas') }}"
    description: "{{ _('Where the facts about these airports come from.') }}"
    template: templates/about.md

feeds:
  new: {type: airport, url: /feed.xml, limit: 5}

page_types:
  country:
    source: {table: countries}
    key: code
    localized: [country]
    require: [country]
    label: "{{ row.country }}"
    url: "/{{ row.country | slug }}/"
    title: "{{ _('Airports in %(country)s', country=row.country) }}"
    description: "{{ _('The airports with scheduled flights in %(country)s.', country=row.country) }}"
    template: templates/country.html
    children: {order_by: -longest_runway_ft, per_page: 20}
    sections:
      intro: {model: writer, prompt: prompts/country.txt, max_tokens: 100}
    review: all

  airport:
    source:
      query: |
        SELECT ident, name, municipality, iata_code, elevation_ft, longest_runway_ft,
          latitude_deg, longitude_deg, code, country, country_de,
          rank() OVER (PARTITION BY code ORDER BY longest_runway_ft DESC) AS runway_rank
        FROM airports JOIN countries ON iso_country = code
    key: ident
    localized: [country]
    parent: {type: country, column: code}
    label: "{{ row.name }}"
    url: "{{ parent.url }}{{ row.name | slug }}/"
    aliases: ["/airport/{{ row.iata_code | lower }}.php"]
    on_remove: parent
    title: "{{ row.name }} ({{ row.iata_code }}), {{ row.country }}"
    description: "{{ sections.guide.summary }}"
    template: templates/airport.html
    lists:
      nearest: {type: airport, nearest: {latitude: latitude_deg, longitude: longitude_deg}, limit: 3}
    sections:
      guide:
        model: writer
        prompt: prompts/airport.txt
        fields: {summary: text, faq: [{question: text, answer: markdown}]}
    structured_data: {"@type": FAQPage, mainEntity: "{{ sections.guide.faq | questions }}"}
    search:
      priority: search.impressions
      refresh: search.clicks_before and search.clicks < 0.5 * search.clicks_before
      noindex: search.impressions_before and search.impressions == 0

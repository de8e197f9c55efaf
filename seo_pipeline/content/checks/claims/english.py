"""Classes of English words, by how much they assert."""

from functools import lru_cache

from seo_pipeline.content.checks.claims.tokens import root, stem, word_set

NEGATIONS = word_set("""
    no not none nor neither never without cannot lack lacks lacking absent absence unavailable
    missing omits excludes excluded prohibited forbidden non can't don't doesn't didn't isn't
    aren't wasn't weren't hasn't haven't won't
""")
GRAMMAR = NEGATIONS | word_set("""
    a an the this that these those each every either any some all both few many much more most
    less least several such other others another own same one ones i me my we us our you your
    yours he him his she her hers it its they them their theirs itself himself herself themselves
    yourself who whom whose which what when where why how whether whatever wherever whenever
    whoever anyone anything anywhere everyone everything someone something nothing here there am
    is are was were be been being have has had having do does did done doing can could may might
    must shall should will would and or but so yet if then than as because since although though
    while whilst whereas unless until once about above across after against along alongside amid
    among amongst around at before behind below beneath beside besides between beyond by despite
    down during except for from in inside into like near of off on onto out outside over past
    per plus through throughout till to toward towards under unlike up upon versus via with within
    also too very quite rather just only even still already again ever always often now well
    however therefore thus hence moreover furthermore meanwhile otherwise instead together else
    almost enough etc yes please let thereby therein wherein
""")

# The words that any account of a record needs, whatever the record holds.
_PLAIN = word_set("""
    accept access accommodate accompany accord account achieve act add address adopt affiliate aim
    allow amount appeal appear apply arrange arrive assign assist associate attach attribute base
    bear became become began begin belong benefit blend boast book bought bring brings brought
    browse buy call came carry categorize cater centre characterize check choose chose chosen cite
    class classify code combine come compare complement complete comprise concern confirm connect
    consider consist constitute contact contain continue contribute correspond count cover create
    credit deal dedicate define deliver denote depend derive describe design designate detail
    determine discover display distinguish divide document employ enable encompass end engage
    enhance enjoy ensure enter entitle equal equip establish exist expect explore express extend
    facilitate fall feature feel fell felt fill find fit flow focus follow form found function
    gather gave get give given go goes going gone got grew group grow grown hail handle head held
    help highlight hire hold host house identify improve include incorporate indicate intend involve
    join keep kept knew know known label lay lead learn leave led let lie lies link list live locate
    look love lying made maintain make manage mark match mean meant measure meet mention move name
    need nestle note obtain occupy occur offer operate order organize originate pack paid pair
    participate pass perform pertain pick place plan play position possess prefer prepare present
    produce prove provide publish pursue put qualify ran range rate reach read receive recognize
    record refer reflect regard register relate release rely remain report represent require reside
    rest result return rise round run said sat save say see seek seen select sell send sent serve
    set share show showcase shown signify sit situate sold span speak specialize specify spend spent
    spoken stand start state stay stem stood stop stretch suggest suit supply support switch take
    taken tell term think thought title told took top total travel treat try turn understand use
    used uses using utilize vary view visit want welcome went work write written wrote

    ability activity addition advantage alternative answer anybody approach area aspect availability
    background basis beginner bit body boundary brand business buyer candidate capability capacity
    case category century characteristic choice classification client collection combination
    community company component condition configuration content context convenience country course
    customer data date day degree description destination device difference dimension direction
    distance district division domain ease edition effort element enthusiast entity entry
    establishment example experience extent facility fact factor family fan faq field figure format
    front gateway genre glance goal guest guide hand history home hour idea identifier identity
    individual industry information instance interest introduction item jurisdiction key kind
    language length level life lifestyle line locality location lot lover manner map market material
    matter medium member method mind minute mix mode model moment month municipality nation nature
    number object operation opportunity option organization origin output overview owner page part
    participant people period person picture piece point portion preference presence process product
    profession profile program project property purpose quality quantity question reader realm
    reason reference region relation relationship requirement resource respect role root route
    routine scale scope section sector segment selection sense series service setting setup shopper
    side site size sort source space spec specification spot status step structure style subject
    summary surroundings system table task team temperature territory thing time tip today topic
    tourist town traffic traveller trip type unit usage user value variant variety venue version
    visitor way website week whole word year zone

    able actual actually additional administrative ahead apart applicable appropriate approximate
    automatically available average away back basic big brief broad capable central certain clear
    close collective common compact comprehensive consequent considerable convenient current daily
    different direct directly distinct due easily easy entire especially essential essentially
    everyday exact fair far final formal frequently full further general geographic geographical
    good great helpful high ideal indeed integral just large largely last lastly later latter likely
    little local long low main maximum mere minimum moderate modest mostly multiple namely narrow
    nearby nearly necessary new next normal notable noteworthy official open ordinary original
    originally overall particular perfect physical plain possible practical precise previous primary
    principal prior proper quick quickly ready real regular relative relevant respective right rough
    separate short similar simple simply single small sole solid specific standard straightforward
    subsequent substantial sufficient suitable sure tall technical thanks today tomorrow true truly
    typical ultimate unknown unspecified useful usual various wide worth

    afternoon am cent centimetre cm coordinate cubic east eastern evening feet foot ft gram half
    inch kg kilogram kilometre km latitude lb litre longitude meter metre mi midnight mile
    millimetre ml mm monthly morning night noon north northern ounce oz percent pm pound south
    southern square weekly west western
""")
_PLAIN_STEMS = frozenset(map(stem, _PLAIN))

# One of these is a claim in itself: a rank, a reputation, an event or an age.
LOADED = word_set("""
    oldest largest biggest smallest longest shortest tallest highest lowest deepest busiest fastest
    cheapest richest safest newest earliest greatest finest lightest thinnest strongest bestselling
    bestseller famous famed renowned acclaimed celebrated legendary iconic popular popularity
    beloved notorious infamous influential pioneering pioneer reputation award awards awarded prize
    prizes won winning winner medal medals nominated certified patented accredited endorsed
    guaranteed guarantee warranty proven clinically invented born died killed married destroyed
    demolished rebuilt renovated refurbished restored bombed conquered annexed abolished dissolved
    merged acquired renamed banned recalled bankrupt former formerly ancient medieval prehistoric
    colonial baroque gothic wartime centuries decades handmade handcrafted waterproof cures
    birthplace
""")

# That a thing matters, or has left a mark. Only a source could say so.
STANDING = word_set("""
    significant significance important importance prominent prominence eminent esteemed respected
    prestigious landmark milestone legacy heritage contributions achievements accomplishments
    influence impact success successful testament committed commitment
""")

# Opinions. They add to a doubt, but copy is full of them.
PRAISE = word_set("""
    amazing ample attractive beautiful best better breathtaking bustling captivating charming
    comfortable compelling cosy cozy crisp crucial decent delicious delightful distinctive diverse
    durable dynamic efficient effortless elegant enchanting engaging excellent exceptional exciting
    expertise extensive fantastic fascinating friendly functionality generous handy impressive
    incredible innovative interesting lively lovely major memorable modern outstanding peaceful
    performance picturesque pleasant pleasing powerful premium quiet relaxed reliable remarkable
    rich robust scenic seamless sharp sleek smooth spacious special strong stunning sturdy stylish
    superb talented unique valuable versatile vibrant vital vivid welcoming wonderful
""")

# A column's name and the words in which prose says it. Any word of a line supports the others.
_KINDRED = """
    founded established inception founder formed built constructed construction opened opening
    born birth birthplace dob
    died death deceased killed
    married spouse wife husband
    award prize won winner winning medal honour accolade
    nominated nomination nominee
    dissolved abolished defunct closed ceased former formerly discontinued historical
    invented inventor discovered discoverer
    launch release debut introduced announced unveiled
    owner owned parent subsidiary acquired
    author writer written wrote penned screenwriter screenplay novelist
    manufacturer maker brand manufactured built developer developed
    company business firm enterprise corporation
    headquarters headquartered hq office
    occupation job career professional employer
    human man woman male female gender sex
    citizenship citizen nationality national native
    film movie cinema cinematic motion filmed shot screen
    cast actor actress star starring performance performer ensemble
    composer music musical score soundtrack song
    photography cinematography cinematographer
    book novel literary literature
    newspaper publication news periodical magazine journal
    government governed ruled political
    population pop inhabitant resident populous
    city town village municipality settlement
    county province prefecture department
    elevation altitude height elev sea
    airport airfield aerodrome aviation air airline aircraft plane flight fly flying passenger
    runway landing takeoff strip
    scheduled commercial
    surface paved asphalt concrete asp
    lighted lit lighting light
    frequency radio mhz
    price cost pay fee charge retail budget affordable dollar euro usd eur gbp
    weight weigh mass heavy light lightweight kg
    width wide depth deep thick thickness thin slim dimension
    colour shade finish hue
    rating review reviewer score star
    stock inventory sale purchase
    warranty guarantee guaranteed
    waterproof water resistant
    battery power charge mah runtime
    memory storage ram gb
    cpu processor chip chipset processing powered core
    display screen panel resolution pixel
    camera photo photography lens sensor mp megapixel capture shooting image
    network connectivity connection wireless wifi wi fi wlan internet
    os software platform
    sound audio speaker loudspeaker headphone
    phone telephone tel smartphone handset mobile sim
    hotel room accommodation night bedroom bed
    restaurant cuisine food dish menu dining dine diner eat meal lunch dinner
    recipe ingredient cook serving prep portion
    calorie kcal energy nutrition nutritional
    pet dog animal
    parking car
    wheelchair accessible accessibility
    school student pupil enrollment enrolled education educated studied attended
    employee staff workforce
    salary wage pay earn
    trail hike hiker walk walker path ascent climb
    vegan vegetarian plant diet
"""
KINDRED = tuple(frozenset(map(root, line.split())) for line in _KINDRED.strip().splitlines())

# They are written with capitals, yet name nothing in particular.
NOT_NAMES = word_set("""
    i ok faq faqs q tv pc id gps usb led lcd hd ram cpu gpu os sim pdf url diy suv ceo am pm ad bc
    bce ce utc gmt gb mb tb kb mp hz khz mhz ghz kw kwh mah wh mph mr mrs ms dr st mt jr sr inc ltd
    co celsius fahrenheit internet earth hemisphere iata icao iso msl amsl
""")
# An invitation to the reader opens with one of these.
INVITATIONS = word_set("""
    book browse buy call check choose click come compare consider contact discover enjoy explore
    find get join learn look order pick plan please read request reserve see shop sign start stop
    subscribe take try use view visit
""")
# With one of these a sentence says that a fact is not to be had.
HEDGES = word_set("""
    unknown unspecified unclear unconfirmed unlisted unrecorded information data details check
    contact ask confirm whether if
""")
ON_RECORD = word_set("specified listed recorded stated given provided known mentioned published")


@lru_cache(maxsize=8192)
def is_plain(key: str) -> bool:
    """Whether a word says nothing that needs a fact behind it."""
    if key in GRAMMAR or stem(key) in _PLAIN_STEMS:
        return key not in LOADED
    base = key.removesuffix("ly") if key.endswith("ly") else key.removesuffix("er")
    return base != key and stem(base) in _PLAIN_STEMS and key not in LOADED


def is_common(key: str) -> bool:
    return key in PRAISE or key in STANDING or key in LOADED or is_plain(key)

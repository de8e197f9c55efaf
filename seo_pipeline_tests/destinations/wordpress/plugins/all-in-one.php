<?php
// Stands in for All in One SEO: its own tags, and a sitemap that asks for ids to leave out.
add_action('wp_head', fn() => remove_all_filters('wp_robots'), -1);
add_action('wp_head', function () {
    remove_action('wp_head', 'rel_canonical');
    echo "\t", '<meta name="description" content="Theirs" />', "\n";
    echo "\t", '<meta name="robots" content="max-image-preview:large" />', "\n";
    echo "\t", '<link rel="canonical" href="', get_permalink(), '" />', "\n";
}, 1);
add_action('parse_request', function () {
    if ($_SERVER['REQUEST_URI'] === '/page-sitemap.xml') {
        foreach (get_pages(['exclude' => apply_filters('aioseo_sitemap_exclude_posts', [], 'general')]) as $page) {
            echo '<loc>', get_permalink($page), '</loc>';
        }
        exit;
    }
});

<?php
/**
 * Plugin Name: seo-pipeline
 * Description: Meta descriptions, noindex, JSON-LD and redirects for the posts that seo-pipeline publishes.
 * Version: 1.0
 * Requires at least: 5.9
 * Requires PHP: 7.4
 */

namespace SeoPipeline;

defined('ABSPATH') || exit;

const HEAD = '_seo_pipeline';
const NOINDEX = '_seo_pipeline_noindex';

function head() {
	$stored = is_singular() ? get_post_meta(get_queried_object_id(), HEAD, true) : '';
	return (array) json_decode((string) $stored);
}

function save_head($json, $post) {
	update_post_meta($post->ID, HEAD, wp_slash($json));
	if (empty(json_decode($json)->noindex)) {
		delete_post_meta($post->ID, NOINDEX);
	} else {
		update_post_meta($post->ID, NOINDEX, 1);
	}
	return true;
}

/** Each old URL is an option of its own, so a request reads one row however many there are. */
function option_for($url) {
	$path = rawurldecode((string) wp_parse_url($url, PHP_URL_PATH));
	return 'seo_pipeline_url_' . md5(trim($path, '/'));
}

/** The URL that a post of this type would have at this path. */
function url_of($type, $path) {
	global $wp_rewrite;
	if ($type === 'page') {
		$pattern = $wp_rewrite->get_page_permastruct();
	} elseif ($type === 'post') {
		$pattern = $wp_rewrite->permalink_structure;
	} else {
		$pattern = $wp_rewrite->get_extra_permastruct($type);
	}
	$tags = ['%pagename%', '%postname%', "%$type%"];
	return home_url($pattern ? str_replace($tags, $path, $pattern) : $path);
}

function may_publish($request) {
	$type = get_post_type_object($request['post_type']);
	return $type && current_user_can($type->cap->publish_posts);
}

function read_urls($request) {
	$read = fn($path) => get_option(option_for(url_of($request['post_type'], $path)), null);
	return array_map($read, $request['paths']);
}

function save_urls($request) {
	foreach ($request['urls'] as $url) {
		if ($url['to'] && !current_user_can('edit_post', $url['to'])) {
			return new \WP_Error('rest_forbidden', 'You may redirect only to posts that you can edit.', ['status' => 403]);
		}
		$record = ['to' => $url['to'], 'digest' => $url['digest']];
		update_option(option_for(url_of($request['post_type'], $url['path'])), $record, false);
	}
	return ['saved' => count($request['urls'])];
}

add_action('rest_api_init', function () {
	register_rest_field(array_values(get_post_types(['show_in_rest' => true])), 'seo_pipeline', [
		'get_callback' => fn($post) => (string) get_post_meta($post['id'] ?? 0, HEAD, true),
		'update_callback' => __NAMESPACE__ . '\save_head',
		'schema' => ['type' => 'string', 'context' => ['edit']],
	]);
	$text = ['type' => 'string', 'required' => true];
	$list = ['type' => 'array', 'required' => true];
	$url = ['path' => $text, 'digest' => $text, 'to' => ['type' => 'integer', 'required' => true]];
	register_rest_route('seo-pipeline/v1', '/urls', [
		[
			'methods' => 'GET',
			'callback' => __NAMESPACE__ . '\read_urls',
			'permission_callback' => __NAMESPACE__ . '\may_publish',
			'args' => ['post_type' => $text, 'paths' => $list + ['items' => ['type' => 'string']]],
		],
		[
			'methods' => 'POST',
			'callback' => __NAMESPACE__ . '\save_urls',
			'permission_callback' => __NAMESPACE__ . '\may_publish',
			'args' => ['post_type' => $text, 'urls' => $list + ['items' => ['type' => 'object', 'properties' => $url]]],
		],
	]);
});

add_action('wp_head', function () {
	$head = head();
	if (!empty($head['description']) && is_string($head['description'])) {
		// esc_attr would take the text `&amp;` for an entity.
		printf("<meta name=\"description\" content=\"%s\">\n", htmlspecialchars($head['description'], ENT_QUOTES, 'UTF-8'));
	}
	foreach ((array) ($head['json_ld'] ?? []) as $thing) {
		printf("<script type=\"application/ld+json\">%s</script>\n", wp_json_encode($thing, JSON_HEX_TAG | JSON_UNESCAPED_SLASHES));
	}
}, 1);

add_filter('wp_robots', function ($robots) {
	return empty(head()['noindex']) ? $robots : ['noindex' => true] + $robots;
});

add_filter('wp_sitemaps_posts_query_args', function ($args) {
	$args['meta_query'][] = ['key' => NOINDEX, 'compare' => 'NOT EXISTS'];
	return $args;
});

// Before WordPress's own guesses. A URL that has a post again is no 404, and is left alone.
add_action('template_redirect', function () {
	$record = is_404() ? get_option(option_for(wp_unslash($_SERVER['REQUEST_URI'] ?? ''))) : null;
	if (!$record) {
		return;
	}
	if ($record['to'] && get_post_status($record['to']) === 'publish') {
		wp_safe_redirect(get_permalink($record['to']), 301, 'seo-pipeline');
		exit;
	}
	remove_action('template_redirect', 'redirect_canonical');
	remove_action('template_redirect', 'wp_old_slug_redirect');
}, 1);

<?php
/**
 * Plugin Name: seo-pipeline
 * Description: The head, redirects and featured images of the posts that seo-pipeline publishes.
 * Version: 2.0
 * Requires at least: 5.9
 * Requires PHP: 7.4
 */

namespace SeoPipeline;

defined('ABSPATH') || exit;

const HEAD = '_seo_pipeline';
/** Marks a post that no sitemap lists, for noindex or for a canonical. */
const UNLISTED = '_seo_pipeline_noindex';
const REDIRECT = 'seo_pipeline_from_';
const IMAGE_BYTES = 10 * 1024 * 1024;
const IMAGE_PIXELS = 40000000;
const IMAGE_SECONDS = 20;
const IMAGE_TYPES = ['image/jpeg' => 'jpg', 'image/png' => 'png', 'image/gif' => 'gif', 'image/webp' => 'webp', 'image/avif' => 'avif'];

// The head

function head_of($id) {
	return (array) json_decode((string) get_post_meta($id, HEAD, true));
}

function head() {
	return is_singular() ? head_of(get_queried_object_id()) : [];
}

function text_in($head, $name) {
	return is_string($head[$name] ?? null) ? $head[$name] : '';
}

/** esc_attr would take the text `&amp;` for an entity. */
function as_typed($text) {
	return htmlspecialchars($text, ENT_QUOTES, 'UTF-8');
}

function save_head($json, $post) {
	update_post_meta($post->ID, HEAD, wp_slash($json));
	$head = (array) json_decode($json);
	if (empty($head['noindex']) && empty($head['canonical'])) {
		delete_post_meta($post->ID, UNLISTED);
	} else {
		update_post_meta($post->ID, UNLISTED, 1);
	}
	return true;
}

/** Takes the tags of one kind out of the HTML, and returns them. */
function take_tags(&$html, $element, $attribute, $value) {
	$pattern = "~<$element\\s(?:[^>]*\\s)?$attribute=([\"'])$value\\1(?:[^>\"']|\"[^\"]*\"|'[^']*')*+>\\n?~i";
	preg_match_all($pattern, $html, $found);
	$html = str_replace($found[0], '', $html);
	return $found[0];
}

function with_our_tags($html, $head, $own_url) {
	$ours = '';
	if ($description = text_in($head, 'description')) {
		take_tags($html, 'meta', 'name', 'description');
		$ours .= sprintf("<meta name=\"description\" content=\"%s\">\n", as_typed($description));
	}
	if (!empty($head['noindex'])) {
		$rules = ['noindex'];
		foreach (take_tags($html, 'meta', 'name', 'robots') as $tag) {
			preg_match('~content=["\']([^"\']*)~i', $tag, $content);
			$rules = array_merge($rules, preg_split('~\s*,\s*~', $content[1] ?? ''));
		}
		$rules = array_diff(array_unique($rules), ['index', 'all', '']);
		$ours .= sprintf("<meta name=\"robots\" content=\"%s\">\n", implode(', ', $rules));
	}
	$canonical = text_in($head, 'canonical');
	if ($canonical || !empty($head['noindex'])) {
		$theirs = take_tags($html, 'link', 'rel', 'canonical');
		$link = sprintf("<link rel=\"canonical\" href=\"%s\">\n", esc_url($canonical ?: $own_url));
		$ours .= $canonical ? $link : ($theirs[0] ?? $link);
	}
	return $ours . $html;
}

// SEO plugins unhook WordPress's tags and its filters, and print their own, each in its own way.
// So our tags replace whatever was printed. The buffer ends before theirs for titles do, at 9999.
add_action('wp_head', function () {
	if (!$head = head()) {
		return;
	}
	$own_url = (string) wp_get_canonical_url(get_queried_object_id());
	ob_start(fn($html, $phase) => $phase & PHP_OUTPUT_HANDLER_START ? with_our_tags($html, $head, $own_url) : $html);
	$level = ob_get_level();
	add_action('wp_head', fn() => ob_get_level() === $level && ob_end_flush(), 999);
	foreach ((array) ($head['json_ld'] ?? []) as $thing) {
		printf("<script type=\"application/ld+json\">%s</script>\n", wp_json_encode($thing, JSON_HEX_TAG | JSON_UNESCAPED_SLASHES));
	}
}, -999);

// Sitemaps

function with_unlisted($ids) {
	global $wpdb;
	static $unlisted;
	$unlisted ??= $wpdb->get_col($wpdb->prepare("SELECT post_id FROM $wpdb->postmeta WHERE meta_key = %s", UNLISTED));
	return array_merge((array) $ids, array_map('intval', $unlisted));
}

add_filter('wp_sitemaps_posts_query_args', function ($args) {
	$args['meta_query'][] = ['key' => UNLISTED, 'compare' => 'NOT EXISTS'];
	return $args;
});
add_filter('wpseo_exclude_from_sitemap_by_post_ids', __NAMESPACE__ . '\with_unlisted');
add_filter('aioseo_sitemap_exclude_posts', __NAMESPACE__ . '\with_unlisted');
add_filter('rank_math/sitemap/entry', function ($entry, $kind = '', $post = null) {
	return $kind === 'post' && isset($post->ID) && get_post_meta($post->ID, UNLISTED, true) ? false : $entry;
}, 10, 3);

// Redirects. Each is an option of its own that is not autoloaded, so a request reads a few rows at
// most, however many there are.

function path_in($url) {
	return rawurldecode(preg_replace('~^https?://[^/]*|[?#].*~s', '', $url));
}

/** For a path below the home page, just as it is spelt. */
function option_at($path) {
	return REDIRECT . md5($path);
}

/** For the URL that a post had, which has another form unless it is a page. Version 1.0 kept only these. */
function permalink_option($path) {
	return 'seo_pipeline_url_' . md5(trim($path, '/'));
}

/** The path that a post of this type would have had, or null if no post could be there. */
function permalink_path($type, $path) {
	global $wp_rewrite;
	if (preg_match('~[A-Z. ]~', $path)) {
		return null;
	}
	if ($type === 'page') {
		$pattern = $wp_rewrite->get_page_permastruct();
	} elseif ($type === 'post') {
		$pattern = $wp_rewrite->permalink_structure;
	} else {
		$pattern = $wp_rewrite->get_extra_permastruct($type);
	}
	$slugs = array_map('rawurlencode', explode('/', trim($path, '/')));
	$name = is_post_type_hierarchical($type) ? implode('/', $slugs) : end($slugs);
	return path_in(home_url($pattern ? str_replace(['%pagename%', '%postname%', "%$type%"], $name, $pattern) : $name));
}

function read_redirect($type, $path) {
	if ($record = get_option(option_at($path))) {
		return $record;
	}
	$permalink = substr($path, -1) === '/' ? permalink_path($type, $path) : null;
	$record = $permalink ? get_option(permalink_option($permalink)) : null;
	return $record && !isset($record['path']) ? $record : null;
}

function read_redirects($request) {
	return array_map(fn($path) => read_redirect($request['post_type'], $path), $request['paths']);
}

function list_redirects($request) {
	global $wpdb;
	$query = "SELECT option_name, option_value FROM $wpdb->options WHERE option_name LIKE %s AND option_name > %s ORDER BY option_name LIMIT 1000";
	$rows = $wpdb->get_results($wpdb->prepare($query, $wpdb->esc_like(REDIRECT) . '%', $request['after']));
	return array_map(fn($row) => ['name' => $row->option_name] + maybe_unserialize($row->option_value), $rows);
}

function save_redirects($request) {
	$type = $request['post_type'];
	$is_editor = current_user_can(get_post_type_object($type)->cap->edit_others_posts);
	foreach ($request['redirects'] as $given) {
		$may = $given['to'] ? current_user_can('edit_post', $given['to']) : in_array($given['url'], ['', home_url('/')], true);
		if (!$may && !$is_editor) {
			return new \WP_Error('rest_forbidden', 'Only an editor may redirect to a URL, or to the post of another user.', ['status' => 403]);
		}
	}
	foreach ($request['redirects'] as $given) {
		$path = $given['path'];
		$record = ['type' => $type, 'by_editor' => $is_editor] + $given;
		update_option(option_at($path), $record, false);
		if ($permalink = permalink_path($type, $path)) {
			$other = get_option(permalink_option($permalink));
			$differs = trim($permalink, '/') !== trim(path_in(home_url()) . $path, '/');
			$is_own = $other && (isset($other['path']) ? $other['path'] === $path : substr($path, -1) === '/');
			if ($is_own || ($differs && (!$other || $given['to'] || $given['url']))) {
				update_option(permalink_option($permalink), $record, false);
			}
		}
	}
	return ['saved' => count($request['redirects'])];
}

function target_of($record) {
	if ($record['to']) {
		return get_post_status($record['to']) === 'publish' ? get_permalink($record['to']) : '';
	}
	return $record['url'] ?? '';
}

// Before WordPress's own guesses. A URL that has a post again is left alone.
add_action('template_redirect', function () {
	$asked = path_in(wp_unslash($_SERVER['REQUEST_URI'] ?? ''));
	$path = (string) substr($asked, strlen(path_in(home_url())));
	if (trim($path, '/') === '' || (is_singular() && $asked === path_in(get_permalink(get_queried_object_id())))) {
		return;
	}
	$records = [get_option(option_at($path))];
	if (is_404()) {
		$records[] = get_option(option_at(substr($path, -1) === '/' ? rtrim($path, '/') : "$path/"));
		$by_permalink = get_option(permalink_option($asked));
		if (!$records[0] || isset($by_permalink['path'])) { // a newer record overrules one of version 1.0
			$records[] = $by_permalink;
		}
	} elseif (empty($records[0]['by_editor'])) {
		return; // WordPress shows something here: an archive, or the page `/a/` for `/A/`.
	}
	foreach (array_filter($records) as $record) {
		$target = target_of($record);
		$is_here = strpos($target, home_url('/')) === 0 && path_in($target) === $asked;
		if ($target && !$is_here && wp_redirect($target, 301, 'seo-pipeline')) {
			exit;
		}
	}
	if (is_404() && array_filter($records)) {
		remove_action('template_redirect', 'redirect_canonical');
		remove_action('template_redirect', 'wp_old_slug_redirect');
	}
}, 1);

// Featured images

function image_problem($cause, $transient = false) {
	return ['error' => $cause, 'transient' => $transient];
}

function save_image($request) {
	global $wpdb;
	ignore_user_abort(true);
	// A request whose reply was lost may still be running when the same one comes again.
	$lock = 'seo_pipeline_' . md5(home_url());
	if ($wpdb->get_var($wpdb->prepare('SELECT GET_LOCK(%s, %d)', $lock, 2 * IMAGE_SECONDS)) === '0') {
		return image_problem('WordPress is busy with another image', true);
	}
	try {
		$option = 'seo_pipeline_image_' . md5($request['url']);
		$id = (int) get_option($option);
		$id = $id && get_post_type($id) === 'attachment' ? $id : attachment_url_to_postid($request['url']);
		$result = $id && wp_attachment_is_image($id) ? ['id' => $id] : fetch_image($request['url'], $request['alt']);
		if (isset($result['id'])) {
			update_option($option, $result['id'], false);
		}
		return $result;
	} finally {
		$wpdb->query($wpdb->prepare('SELECT RELEASE_LOCK(%s)', $lock));
	}
}

function fetch_image($url, $alt) {
	if (!wp_http_validate_url($url)) {
		return image_problem('WordPress fetches only from public hosts that it can find, on the usual ports');
	}
	// The safe request holds each redirect to the same rule.
	$response = wp_safe_remote_get($url, ['timeout' => IMAGE_SECONDS, 'redirection' => 3, 'limit_response_size' => IMAGE_BYTES + 1]);
	if (is_wp_error($response)) {
		return image_problem($response->get_error_message(), true);
	}
	$status = (int) wp_remote_retrieve_response_code($response);
	if ($status !== 200) {
		return image_problem("its host answered HTTP $status", $status === 429 || $status >= 500);
	}
	$bytes = wp_remote_retrieve_body($response);
	if (strlen($bytes) > IMAGE_BYTES) {
		return image_problem('it is over 10 MB');
	}
	$size = $bytes ? @getimagesizefromstring($bytes) : false;
	if (!$size || !isset(IMAGE_TYPES[$size['mime']])) {
		return image_problem('it is not a JPEG, PNG, GIF, WebP or AVIF image');
	}
	if ($size[0] * $size[1] > IMAGE_PIXELS) {
		return image_problem('it is over 40 megapixels');
	}
	$name = sanitize_title(pathinfo(path_in($url), PATHINFO_FILENAME));
	return store_image($bytes, urldecode($name) ?: 'image', IMAGE_TYPES[$size['mime']], $alt);
}

/** The slug is a hash of the bytes and is saved with the row, so no crash can lead to a second copy. */
function store_image($bytes, $name, $extension, $alt) {
	$slug = 'seo-pipeline-' . hash('sha256', $bytes);
	if ($same = get_posts(['post_type' => 'attachment', 'post_status' => 'inherit', 'post_name__in' => [$slug], 'fields' => 'ids'])) {
		return ['id' => $same[0]];
	}
	foreach (['file', 'media', 'image'] as $part) {
		require_once ABSPATH . "wp-admin/includes/$part.php";
	}
	$file = wp_tempnam();
	file_put_contents($file, $bytes);
	$id = media_handle_sideload(['name' => "$name.$extension", 'tmp_name' => $file], 0, null, ['post_name' => $slug]);
	if (is_wp_error($id)) {
		wp_delete_file($file);
		return image_problem($id->get_error_message());
	}
	update_post_meta($id, '_wp_attachment_image_alt', wp_slash(sanitize_text_field($alt)));
	return ['id' => $id];
}

// Posts that share an image each have their own words for it.
add_filter('wp_get_attachment_image_attributes', function ($attributes, $attachment) {
	$image = (array) (head_of(get_the_ID())['image'] ?? []);
	if ($attachment && ($image['id'] ?? 0) === $attachment->ID && text_in($image, 'alt') !== '') {
		$attributes['alt'] = as_typed($image['alt']);
	}
	return $attributes;
}, 10, 2);

// The record of who publishes here changes often, and its history is of no use.
add_filter('wp_revisions_to_keep', function ($count, $post) {
	return $post->post_type === 'wp_block' && strpos($post->post_name, 'seo-pipeline-owner-') === 0 ? 0 : $count;
}, 10, 2);

// The REST API

function may_publish($request) {
	$type = get_post_type_object($request['post_type']);
	return $type && current_user_can($type->cap->publish_posts);
}

add_action('rest_api_init', function () {
	register_rest_field(array_values(get_post_types(['show_in_rest' => true])), 'seo_pipeline', [
		'get_callback' => fn($post) => (string) get_post_meta($post['id'] ?? 0, HEAD, true),
		'update_callback' => __NAMESPACE__ . '\save_head',
		'schema' => ['type' => 'string', 'context' => ['edit']],
	]);
	$text = ['type' => 'string', 'required' => true];
	$list = ['type' => 'array', 'required' => true];
	$endpoint = fn($method, $callback, $args) => [
		'methods' => $method,
		'callback' => __NAMESPACE__ . "\\$callback",
		'permission_callback' => __NAMESPACE__ . '\may_publish',
		'args' => ['post_type' => $text] + $args,
	];
	$redirect = [
		'path' => $text + ['pattern' => '^/'],
		'to' => ['type' => 'integer', 'required' => true],
		'url' => $text + ['pattern' => '^($|[hH][tT][tT][pP][sS]?://)'],
		'target' => $text,
		'digest' => $text,
	];
	register_rest_route('seo-pipeline/v2', '/redirects', [
		$endpoint('GET', 'read_redirects', ['paths' => $list + ['items' => ['type' => 'string']]]),
		$endpoint('POST', 'save_redirects', ['redirects' => $list + ['items' => ['type' => 'object', 'properties' => $redirect, 'additionalProperties' => false]]]),
	]);
	register_rest_route('seo-pipeline/v2', '/redirects/all', [$endpoint('GET', 'list_redirects', ['after' => $text])]);
	$may_upload = fn($request) => may_publish($request) && current_user_can('upload_files');
	register_rest_route('seo-pipeline/v2', '/images', [
		['permission_callback' => $may_upload] + $endpoint('POST', 'save_image', ['url' => $text, 'alt' => $text]),
	]);
});

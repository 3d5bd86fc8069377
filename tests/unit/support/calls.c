#include "support/cases.h"

enum { MAX_HELD = 4 };

// What the API's documentation says that the context's state must be.
typedef struct Player {
    Choices *choices;
    Case c;
    Clip input, expected;
    UnfleckContext *context;
    int64_t next_push, next_pull;
    bool flushed, push_is_due;
    bool is_lost; // After unfleck_get_frame(), streaming resumes only with a seek.
    int64_t wanted, failing_read;
    UnfleckPicture held[MAX_HELD];
} Player;

#define EXPECT(player, condition) REQUIRE(condition, "%s", (player)->c.text)

static void check_picture(const Player *player, const UnfleckPicture *picture) {
    const int number = (int)picture->number;
    REQUIRE(frame_equals(&player->expected, number, picture), "frame %d differs: %s", number,
            player->c.text);
    EXPECT(player, picture->scene_start == player->expected.frames[number].scene_start);
    EXPECT(player, picture->repeat == player->expected.frames[number].repeat);
    EXPECT(player, !picture->motion == !player->c.options.export_motion);
    EXPECT(player, !picture->source == !player->c.options.export_source);
    EXPECT(player, !picture->source || frame_equals(&player->input, number, picture->source));
}

// A picture must not change while it is held.
static void hold(Player *player, UnfleckPicture *picture) {
    UnfleckPicture *place = &player->held[choose(player->choices, 0, MAX_HELD - 1)];
    check_picture(player, picture);
    if (place->lender)
        check_picture(player, place);
    unfleck_picture_release(place);
    *place = *picture;
}

static UnfleckPicture input_picture(Player *player, int64_t number) {
    const UnfleckPicture *own = &player->input.frames[number];
    if (choose(player->choices, 0, 1))
        return *own;
    UnfleckPicture lent;
    EXPECT(player, unfleck_picture_alloc(player->context, &lent) == UNFLECK_OK);
    clip_store(&(Clip){player->input.format, 1, &lent}, 0, own);
    lent.guide = own->guide;
    return lent;
}

static void seek(Player *player) {
    const int number = choose(player->choices, 0, player->input.count);
    player->next_push = unfleck_seek(player->context, number);
    EXPECT(player, player->next_push == uf_max(number - unfleck_info(player->context)->reach, 0));
    player->next_pull = number;
    player->flushed = player->push_is_due = player->is_lost = false;
}

static void push(Player *player) {
    if (player->next_push == player->input.count) {
        EXPECT(player, unfleck_flush(player->context) == UNFLECK_OK);
        player->flushed = true;
        UnfleckPicture late = player->input.count ? player->input.frames[0] : (UnfleckPicture){0};
        EXPECT(player, unfleck_push(player->context, &late) == UNFLECK_ERR_ARGUMENT);
        return;
    }
    UnfleckPicture picture = input_picture(player, player->next_push);
    const int status = unfleck_push(player->context, &picture);
    EXPECT(player, status == UNFLECK_OK || (status == UNFLECK_AGAIN && !player->push_is_due));
    EXPECT(player, status ? picture.data[0] != NULL : !picture.lender);
    unfleck_picture_release(&picture);
    player->next_push += !status;
    player->push_is_due = false;
}

static void pull(Player *player) {
    UnfleckPicture picture;
    const int status = unfleck_pull(player->context, &picture);
    player->push_is_due = status == UNFLECK_AGAIN;
    if (!player->flushed && status == UNFLECK_AGAIN) {
        const int lookahead = unfleck_info(player->context)->lookahead;
        EXPECT(player, player->next_push <= player->next_pull + lookahead);
    } else if (player->next_pull == player->input.count) {
        EXPECT(player, player->flushed && status == UNFLECK_END);
    } else {
        EXPECT(player, status == UNFLECK_OK && picture.number == player->next_pull);
        player->next_pull++;
        hold(player, &picture);
    }
}

static int read_frame(void *cookie, int64_t number, UnfleckPicture *picture) {
    Player *player = cookie;
    const UnfleckInfo *info = unfleck_info(player->context);
    EXPECT(player, number >= 0 && number < player->input.count);
    EXPECT(player, number >= player->wanted - info->reach);
    EXPECT(player, number <= player->wanted + info->lookahead);
    if (number == player->failing_read) {
        player->failing_read = INT64_MIN;
        return UNFLECK_ERR_SOURCE;
    }
    *picture = input_picture(player, number);
    return UNFLECK_OK;
}

static void get_frame(Player *player) {
    const int count = player->input.count;
    player->wanted = choose(player->choices, 0, 1) ? choose(player->choices, -1, count)
                                                   : player->wanted + choose(player->choices, 0, 3);
    player->failing_read = choose(player->choices, 0, 7) == 7 ? player->wanted + 1 : -1;
    const UnfleckSource source = {count, read_frame, player};
    UnfleckPicture picture;
    const int status = unfleck_get_frame(player->context, &source, player->wanted, &picture);
    player->is_lost = true;
    if (player->wanted < 0 || player->wanted >= count) {
        EXPECT(player, status == UNFLECK_ERR_ARGUMENT);
    } else if (player->failing_read == INT64_MIN) {
        EXPECT(player, status == UNFLECK_ERR_SOURCE);
    } else {
        EXPECT(player, status == UNFLECK_OK && picture.number == player->wanted);
        hold(player, &picture);
    }
}

// None of these may disturb the stream.
static void misuse(Player *player) {
    UnfleckPicture empty = {0};
    EXPECT(player, unfleck_push(player->context, &empty) == UNFLECK_ERR_ARGUMENT);
    EXPECT(player, unfleck_seek(player->context, -1) == UNFLECK_ERR_ARGUMENT);
    EXPECT(player, unfleck_seek(player->context, INT64_MAX) == UNFLECK_ERR_ARGUMENT);
    EXPECT(player, unfleck_error(player->context)[0]);
    unfleck_picture_release(&empty);
}

static void play(Player *player) {
    const int action = choose(player->choices, 0, 9);
    if (action == 9)
        misuse(player);
    else if (action >= 6)
        get_frame(player);
    else if (action == 5 || player->is_lost)
        seek(player);
    for (int left = action < 5 ? choose(player->choices, 1, 24) : 0; left > 0; left--) {
        if (action != 3)
            push(player);
        if (action != 4)
            pull(player);
    }
}

static void prepare(Player *player, const Backend *backend) {
    Choices *choices = player->choices;
    player->c = choose_case(choices, backend, 24, 4);
    UnfleckOptions *options = &player->c.options;
    options->export_motion = choose(choices, 0, 3) == 3;
    options->export_source = choose(choices, 0, 3) == 3;
    player->input = choose_clip(choices, player->c.format, choose(choices, 0, 48));
    UnfleckOptions guided = *options;
    guided.nlmeans.guide = options->algorithm == UNFLECK_NLMEANS && choose(choices, 0, 3) == 3;
    if (guided.nlmeans.guide && !unfleck_probe(&player->c.format, &guided, NULL, NULL)) {
        *options = guided;
        for (int n = 0; n < player->input.count; n++)
            player->input.frames[n].guide = &player->input.frames[n / 2];
    }
    player->expected = clip_denoise(&player->input, options);
}

void play_calls(Choices *choices, const Backend *backend) {
    Player player = {choices};
    prepare(&player, backend);
    EXPECT(&player, !unfleck_open(&player.context, &player.c.format, &player.c.options, NULL));
    for (int left = choose(choices, 1, 16); left > 0; left--)
        play(&player);
    unfleck_close(&player.context);
    clip_free(&player.input);
    clip_free(&player.expected);
}

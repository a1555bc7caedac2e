/* A bounded queue that can be closed, for C++. */
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

template <typename Item> class Channel
{
    std::mutex lock;
    std::condition_variable has_room, has_item;
    std::deque<Item> items;
    size_t capacity;
    bool is_closed = false;

  public:
    explicit Channel(size_t capacity) : capacity(capacity)
    {
    }

    void put(Item item)
    {
        std::unique_lock held(lock);
        has_room.wait(held, [&] { return items.size() < capacity; });
        items.push_back(std::move(item));
        has_item.notify_one();
    }

    std::optional<Item> take()
    {
        std::unique_lock held(lock);
        has_item.wait(held, [&] { return is_closed || !items.empty(); });
        if (items.empty())
            return {};
        Item item = std::move(items.front());
        items.pop_front();
        has_room.notify_one();
        return item;
    }

    void close()
    {
        std::lock_guard held(lock);
        is_closed = true;
        has_item.notify_all();
    }
};
